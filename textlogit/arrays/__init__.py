"""The array types that every later folder shares."""
