# An accurate detector in minutes. Every setting has the default that docs/settings.md gives,
# and the front end and the sequence length follow from the recordings.
method: sedlm
