"""From a file that arrives to its category, its title and its receipt."""
