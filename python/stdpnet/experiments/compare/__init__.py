"""One injury schedule across the spiking network, the CNN and the MLP."""
