"""Invented bills, laid out as the real kinds are."""

import io
import zipfile

import segno
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

NUMBER = "25312000000123456789"
SELLER, BUYER, TAX_ID = "南京青禾餐饮有限公司", "上海示例科技有限公司", "91350100M000100Y43"


def invoice_xml(amount="106.00", number=NUMBER, day="2025-03-05", seller=SELLER, buyer=BUYER, blue="Y"):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<EInvoice><Header><InIssuType><LabelCode>{blue}</LabelCode></InIssuType></Header>
<IssuItemInformation><TotaltaxIncludedAmount>1.00</TotaltaxIncludedAmount></IssuItemInformation>
<SellerInformation><SellerName>{seller}</SellerName></SellerInformation>
<BuyerInformation><BuyerIdNum>{TAX_ID}</BuyerIdNum><BuyerName>{buyer}</BuyerName></BuyerInformation>
<BasicInformation><TotalTax-includedAmount>{amount}</TotalTax-includedAmount></BasicInformation>
<TaxSupervisionInfo><InvoiceNumber>{number}</InvoiceNumber><IssueTime>{day}</IssueTime></TaxSupervisionInfo>
</EInvoice>""".encode()


def invoice_rows(number=NUMBER, net="¥100.00", tax="¥6.00", capitals="壹佰零陆圆整", total="¥106.00"):
    """Each row is labels and values in turn."""
    return [
        ["电子发票（普通发票）", "", "发票号码：", number],
        ["开票日期：", "2025年03月05日"],
        ["名称：", BUYER, "名称：", SELLER],
        ["纳税人识别号：", TAX_ID, "纳税人识别号：", "91320100000000000X"],
        ["合　计", net, "", tax],
        ["价税合计（大写）", capitals, "（小写）", total],
    ]


def as_text(rows):
    return "\n".join(" ".join(row) for row in rows)


def pdf(*pages, code=None):
    """Every label is drawn before any value, as invoicing programs do."""
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(made := io.BytesIO(), pagesize=(700, 400), invariant=True)
    for rows in pages:
        canvas.setFont("STSong-Light", 10)
        for columns in ((0, 2), (3, 1)):
            for line, row in enumerate(rows):
                for column in (each for each in columns if each < len(row)):
                    canvas.drawString(20 + 160 * column, 280 - 30 * line, row[column])
        if code:
            segno.make(code).save(picture := io.BytesIO(), "png", scale=4)
            canvas.drawImage(ImageReader(Image.open(picture).convert("RGB")), 20, 300, 90, 90)
        canvas.showPage()
    canvas.save()
    return made.getvalue()


def ofd():
    """With tags that point at text objects, and a 合计金额 that is without tax."""
    texts = {1: NUMBER, 2: "2025年03月05日", 3: SELLER, 4: "¥", 5: "106.00"}
    tags = {"InvoiceNo": [1], "IssueDate": [2], "SellerName": [3], "TaxInclusiveTotalAmount": [4, 5]}
    objects = "".join(
        f'<TextObject ID="{id}" Boundary="10 {10 * id} 90 5">'
        f'<TextCode X="0" Y="3">{text}</TextCode></TextObject>'
        for id, text in texts.items()
    )
    references = "".join(
        f"<{tag}>{''.join(f'<ObjectRef>{id}</ObjectRef>' for id in ids)}</{tag}>" for tag, ids in tags.items()
    )
    files = {
        "OFD.xml": '<OFD><CustomData Name="合计金额">100.00</CustomData><DocRoot>D/Doc.xml</DocRoot></OFD>',
        "D/Doc.xml": '<D><Pages><Page BaseLoc="Page.xml"/></Pages><CustomTags>Tags.xml</CustomTags></D>',
        "D/Page.xml": f"<Page>{objects}</Page>",
        "D/Tags.xml": "<CustomTags><CustomTag><FileLoc>Tag.xml</FileLoc></CustomTag></CustomTags>",
        "D/Tag.xml": f"<root>{references}</root>",
    }
    with zipfile.ZipFile(made := io.BytesIO(), "w") as package:
        for name, text in files.items():
            package.writestr(name, text)
    return made.getvalue()


def payment(amount="106.00", payee="青禾餐饮", day="2025-03-04"):
    return ["账单详情", payee, f"-{amount}", "交易成功", f"支付时间 {day} 12:30:05", "付款方式 余额宝"]
