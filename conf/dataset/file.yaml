# Your own ratings: give dataset.path=. docs/data.md lists the other settings.
name: file
