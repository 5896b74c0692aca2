"""From a table to the examples that training needs."""
