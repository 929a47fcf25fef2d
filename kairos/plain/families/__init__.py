"""One module for each kind of request. Each declares a `FAMILY`, which `grammar.FAMILIES` lists."""
