"""Between the channels and the rest: inbox, router, commands and delivery."""
