# Start and end tokens (Wang and Metze, 2017), for annotations with imprecise times or none.
extends: cbrnn
method: ctc
