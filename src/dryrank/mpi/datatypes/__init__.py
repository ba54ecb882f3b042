"""Datatypes: which bytes of memory a message is made of."""
