"""Files what the owner sends, and finds it again."""
