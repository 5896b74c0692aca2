"""A trained model: predicting, explaining and its file. Nothing here imports the code that trains."""
