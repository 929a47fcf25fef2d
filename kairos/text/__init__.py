"""Text as every part needs it: decoded, folded, and cut into terms."""
