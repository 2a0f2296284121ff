"""Has one LibreOffice save the tests' sources in many formats, where soffice would start for each."""

import ctypes
import json
import os
import pathlib
import shutil
import sys


def pdf(**options):
    kind = lambda value: "boolean" if value == "true" else "string"
    return json.dumps({name: {"type": kind(it), "value": it} for name, it in options.items()})


FILES = {
    "report.fodt": {
        "report.docx": "",
        "report.doc": "",
        "report.odt": "",
        "report.pdf": "",
        "locked.pdf": pdf(EncryptFile="true", DocumentOpenPassword="secret"),
        "guarded.pdf": pdf(RestrictPermissions="true", PermissionPassword="secret"),
    },
    "figures.fods": {"figures.xlsx": ""},
    "talk.fodp": {"talk.pptx": ""},
}

# Places in the tables of methods in LibreOfficeKit.h.
DOCUMENT_LOAD = SAVE_AS = 2


def call(this, place, returns, *texts):
    methods = ctypes.cast(this, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    signature = ctypes.CFUNCTYPE(returns, ctypes.c_void_p, *[ctypes.c_char_p] * len(texts))
    result = signature(methods[place])(this, *[text.encode() or None for text in texts])
    assert result, texts
    return result


def url(name):
    return pathlib.Path(name).absolute().as_uri()


soffice = shutil.which("soffice") or sys.exit("LibreOffice is missing; run .ci/test --install")
folder = pathlib.Path(soffice).resolve().parent
libraries = [folder / "libmergedlo.so", folder / "libsofficeapp.so"]
start = ctypes.CDLL(next(filter(os.path.exists, libraries))).libreofficekit_hook_2
start.restype = ctypes.c_void_p
office = start(bytes(folder), url(pathlib.Path.home() / "office").encode())
for source, files in FILES.items():
    document = call(office, DOCUMENT_LOAD, ctypes.c_void_p, url(source))
    for name, options in files.items():
        call(document, SAVE_AS, ctypes.c_int, url(name), name.split(".")[1], options)
# LibreOffice's threads do not survive an orderly exit.
os._exit(0)
