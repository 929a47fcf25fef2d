"""PDFs made for a test."""

import io

import pypdfium2

from tests.pictures import encode


def typed(*pages, size=(300, 200)):
    """Each page holds one line of ASCII as real text."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for number, line in enumerate(pages):
        stream = f"BT /F 12 Tf 20 150 Td ({line}) Tj ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size[0]} {size[1]}]/Resources{font}"
            f"/Contents {4 + 2 * number} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return joined(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode())


def locked():
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'01' * 32}>/U<{'02' * 32}>>>"
    return typed("secret").replace(b"/Root", f"{lock}/Root".encode())


def scanned(image):
    return encode(image, "PDF")


def joined(*documents):
    made = io.BytesIO()
    with pypdfium2.PdfDocument.new() as whole:
        for each in documents:
            with pypdfium2.PdfDocument(each) as part:
                whole.import_pages(part)
        whole.save(made)
    return made.getvalue()
