"""Between the channels and the rest: the inbox, the router, commands and delivery."""
