"""Looking things up outside the machine: web search and the weather."""
