# A dictionary of each class's spectra, with background components and thresholds from validation. No network.
method: nmf
