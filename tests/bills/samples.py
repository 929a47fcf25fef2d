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


def payment(amount="106.00", payee="青禾餐饮", day="2025-03-04", status="交易成功"):
    return ["账单详情", payee, f"-{amount}", status, f"支付时间 {day} 12:30:05", "付款方式 余额宝"]


def refund(amount, payee, day):
    return [
        "账单详情",
        f"{payee}-退款",
        f"+{amount}",
        "退款状态 已退款",
        f"退款时间 {day} 09:00:01",
        "退款方式 零钱",
    ]


def train(start, end, day, fare, number):
    """Its invoice was issued at the end of the month."""
    return [
        "电子发票（铁路电子客票）",
        f"发票号码:2531200000000000{number:04} 开票日期:2025年03月30日",
        f"{start}站 G7502 {end}站",
        f"2025年03月{day:02}日 08:05开 05车12A号 二等座",
        f"票价:￥{fare}",
    ]


def sheet(*pages):
    """A PDF with a row for each text."""
    return pdf(*([[row] for row in rows] for rows in pages))


def zipped(*files):
    with zipfile.ZipFile(made := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, data in files:
            bundle.writestr(name, data)
    return made.getvalue()


TRAVELLERS_MONTH = [
    (invoice_xml("30.00", "22222222", "2025-03-20", "街角咖啡有限公司"), "1.xml"),
    (sheet(payment("23.00", "滴滴出行", "2025-03-05")), "2.pdf"),
    (pdf(invoice_rows()), "3.pdf"),
    (
        sheet(train("上海虹桥", "南京南", 5, "140.00", 2), train("南京南", "上海虹桥", 7, "150.00", 3)),
        "4.pdf",
    ),
    (sheet(payment("1060.00", "远山酒店", "2025-03-06")), "5.pdf"),
    (sheet(payment("400.00", "松果数码", status="已全额退款")), "6.pdf"),
    (sheet(refund("400.00", "松果数码", "2025-03-09")), "7.pdf"),
    (invoice_xml("200.00", "55555555", "2025-03-10", "木棉家居有限公司"), "8.xml"),
    (sheet(refund("200.00", "木棉家居", "2025-03-12")), "9.pdf"),
    (
        zipped(
            ("a.xml", invoice_xml()),
            ("b.xml", invoice_xml("1060.00", "11111111", "2025-03-07", "南京远山酒店有限公司")),
        ),
        "发票.zip",
    ),
]
"""Without the coffee, and with the ride, the claim is ¥1,479.00."""
