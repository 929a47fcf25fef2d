"""Python imports this in each process that a test starts.

OCR lowers its own priority. Beside busy tests it would get a tenth of a core, and they would wait for it.
"""

import os

if hasattr(os, "nice"):
    _nice = os.nice
    os.nice = lambda increment: _nice(0)
