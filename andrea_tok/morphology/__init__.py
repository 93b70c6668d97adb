"""Harris's method: successor variety (`variety`), the boundaries that it shows (`boundaries`), and MorphSplitter."""
