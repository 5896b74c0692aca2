"""All that knows DVC: what the stages share, making and upgrading a project, and running its presets."""
