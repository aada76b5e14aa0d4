"""What the app keeps: the store, the queue, corrections and retraining. No Streamlit."""
