"""Saves a document as a PDF through LibreOfficeKit, which unlike soffice needs no Unix socket."""

import ctypes
import os
import sys

# Places in the tables of methods in LibreOfficeKit.h, which only ever grow at the end.
DOCUMENT_LOAD = SAVE_AS = 2


def call(this, place, returns, *texts):
    methods = ctypes.cast(this, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    signature = ctypes.CFUNCTYPE(returns, ctypes.c_void_p, *[ctypes.c_char_p] * len(texts))
    return signature(methods[place])(this, *texts)


library, profile, source, pdf, options = map(os.fsencode, sys.argv[1:])
start = ctypes.CDLL(os.fsdecode(library)).libreofficekit_hook_2
start.restype = ctypes.c_void_p
office = start(os.path.dirname(library), profile)
document = office and call(office, DOCUMENT_LOAD, ctypes.c_void_p, source)
is_saved = document and call(document, SAVE_AS, ctypes.c_int, pdf, b"pdf", options or None)
# LibreOffice's threads do not survive an orderly exit.
os._exit(0 if is_saved else 1)
