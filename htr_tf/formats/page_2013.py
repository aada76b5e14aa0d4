"""PAGE in its version of 2013, which is the one that Transkribus imports."""

from functools import partial

from htr_tf.formats import page

write = partial(page.write, version="2013")
