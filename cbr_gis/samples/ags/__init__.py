"""AGS 3 and AGS 4 ground investigations."""
