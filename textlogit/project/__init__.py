"""Making a project, and running its presets."""
