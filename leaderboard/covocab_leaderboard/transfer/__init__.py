"""What transfer records show: an encoder's scores over pairs of languages."""
