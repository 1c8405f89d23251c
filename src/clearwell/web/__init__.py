"""The web app. It calls the public functions and shows their results; it has no arithmetic of its own."""
