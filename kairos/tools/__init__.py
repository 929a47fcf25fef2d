"""Actions: how one is defined, reached and run. Also the tools that belong to no other package."""
