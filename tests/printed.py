"""Reading a PDF back, with Poppler."""

import io
import shutil
import subprocess

from commands import needs
from PIL import Image


def _poppler(program, pdf, *arguments):
    needs(shutil.which(program), program)
    return subprocess.run([program, *arguments], input=pdf, capture_output=True, check=True).stdout


def text_of(pdf):
    """A form feed ends each page."""
    return _poppler("pdftotext", pdf, "-raw", "-enc", "UTF-8", "-", "-").decode()


def pages_of(pdf, dpi=36):
    """In shades of grey."""
    stream, pages = io.BytesIO(_poppler("pdftoppm", pdf, "-gray", "-r", str(dpi), "-")), []
    while stream.readline():
        width, height = map(int, stream.readline().split())
        stream.readline()
        pages.append(Image.frombytes("L", (width, height), stream.read(width * height)))
    return pages
