"""The app: `streamlit run app.py`, or `htr-tf app`."""

import streamlit as st

from htr_tf.ui import screens, server

app = st.App(screens.show, routes=server.routes(), middleware=server.MIDDLEWARE, lifespan=server.lifespan)
