"""A Word file that keeps the page's lines, for verse and for editions."""

from functools import partial

from htr_tf.formats import docx

write = partial(docx.write, keep_lines=True)
write_all = partial(docx.write_all, keep_lines=True)
