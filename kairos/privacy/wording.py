"""The words and shapes by which `secrets.py` tells a secret. All but `MIXED` are for folded text."""

import re

from kairos.text.patterns import regex

_D = "[0-9零〇一幺二两三四五六七八九]"
_HAN = "[一-鿿]"
_END = "\n，。；！？"
_IS = "(?:就?是|为|[改换设][置定]?[成为]了?|[:=])"

# What says that a secret is near

_SPOKEN = "暗号|暗语|口令"
_SEED = "助记词|恢复短语"
_IN_CHINESE = (
    "[密蜜秘] ?[码马](?!管理|学|区|本|箱子)锁?"
    "|[密秘私]钥|密保(?:问题)?(?:的?答案)?|(?:解锁|锁屏)(?:图案|手势)|(?:授权|恢复|备用)码"
)
_IN_ENGLISH = "pass(?:word|wd|code|phrase)|pwd|psw|mima"
_KEYS = "pin|puk|cv[vc]2?|otp|secret(?:[ _-]?key)?|token|(?:api|access|private|license)[ _-]?key"
_LOCKS = (
    "门禁|[大房家院铁楼北南东西后侧库帘盗元开进]门(?!口)|锁屏?|开机|保险[柜箱]|柜子|[储衣物]柜|行李箱|钥匙盒|[撤布]防|手势"
    "|无线网?|热点|wi-?fi|wlan|路由器?(?:后台)?|网银|取[款钱]|令牌|后三位"
    "|背[面后].?三[位个]|(?<![a-z])root(?= ?[的密])"
    "|(?:验证|安全|激活|动态|服务|门|pin ?|puk ?)码|[四六八]位数字?|那[四六八468]位"
    r"|(?<![运传])[输摁](?= ?[#*]?\d{4})|输入(?= ?\d{6,8}(?<!000)(?!\d))"
)
_PAPERS = "卡号|身份号码|(?:身份证|证件|护照|驾照|驾驶证|通行证|社保|医保)(?:号码?)?"
_ENGLISH_LOCKS = (
    "(?:door|gate|lock|safe|alarm|garage|security|verification) (?:code|combination)"
    "|lockbox|passport|ssn|iban|log-?in(?= is )"
)
CUE = regex(
    rf"(?P<password>(?P<any>(?P<spoken>{_SPOKEN})|(?P<seed>{_SEED}|seed phrase|mnemonic)|{_IN_CHINESE}"
    rf"|(?<![a-z])(?:{_IN_ENGLISH})(?![a-z]))|(?<![a-z])(?:{_KEYS})(?![a-z])码?|验证码|令牌)"
    rf"|{_LOCKS}|(?P<paper>{_PAPERS})|(?<![a-z])(?:{_ENGLISH_LOCKS})(?![a-z])"
)

# What may stand between that and its value

JUST_AFTER = regex(rf"[\"'” ]*(?:{_IS}|(?:for [a-z ]{{1,20}} )?is|[!-~]{{2,30}} /)?[ \t:]*\n?[ \"'“「]*")
NEAR_A_PASSWORD = regex(rf"[^{_END}]{{0,14}}(?:，(?:[^{_END}]{{0,6}}(?:{_IS}|用|输入?))? ?)?")
NEAR_A_LOCK = regex(rf"[^{_END}]{{0,6}}|[^\n。]{{0,14}}(?:[按输摁拨]|输入|[转拨]到|(?:现在|新的){_IS})\s?")
NEXT_VALUE = regex(rf" ?(?:[/、或和]|或者|{_IS}) ?")
NAMED_AFTER = regex(rf"[ ，]?[这那]?个?就?是[^{_END}是]{{0,10}}$")
ENDS_A_CLAUSE = regex(rf"(?:密码)?的?(?:[{_END} ]|$)")

# Values

_TOKEN = r"""(?![:=/"'(,.])(?:(?!["'][,;)}\]\s]|["']$)[!-~]){2,200}(?<![,.;:"'/)}\]])"""
_WORD = rf"(?![a-z-]+:(?!//))(?=[!-~]{{6}}){_TOKEN}"
CODE = regex(
    rf"[#*]?(?:{_D}[ -]?){{2,40}}{_D}[#*]?(?![!-~]*[0-9a-z!@$%^&])|{_D}个{_D}|(?=[!-~]{{3}}){_TOKEN}"
)
BARE_CODE = regex(
    rf"(?<![!-9;-~])(?:(?=[!-~]{{0,60}}\d){_WORD}|\d{{4,}}(?![!-~]))"
    rf"|[零〇一幺二三四五六七八九]{{4,}}|{_D}个[0-9零一八六九](?!{_HAN})"
)
WORD = regex(rf"(?<![!-9;-~]){_WORD}")
HAS_DIGIT = regex(_D)
ENGLISH_CODE = regex(r"[#*]?[\d -]+[#*]?|[\w+/=.-]{8,}")
MORE_ENGLISH = regex(" [a-z]")
_TURN = "(?:[左右上下]|[顺逆]时针)"
DIAL = regex(
    rf"(?:的?密码)?(?:{_IS}|[ 先要往向从])*+({_TURN}(?![边面侧方午班周个次楼])(?=[^{_END}]{{0,12}}?{_TURN})"
    rf"(?=[^{_END}]{{0,6}}?(?:{_D}|[到往]))[^{_END}]{{1,40}}(?:{_TURN}|{_D}|[十圈格]))"
)
SEED = regex(rf"(?:{_IS}|\s)*+((?:[a-z]{{3,8}}[ ,\n]+){{3,23}}[a-z]{{3,8}})")
IN_WORDS = regex(
    rf"[ 我已被都也还]{{0,2}}{_IS}[ :“「]*+(?![!-~])([^{_END} ”」（]{{2,20}})(?=[{_END} ”」（]|$)"
)
LOOSE_WORDS = regex(rf"[ :]*+[ \n](?![!-~])([^{_END} ]{{2,20}})")
WHOLE_CLAUSE = regex(rf"(?<![^{_END} :]){_HAN}{{2,10}}$")
ONLY_LEADS_IN = regex(f"{_HAN}*[的 ]|")
NO_VALUE = regex(
    "什么|多少|[啥吗呢哪谁]|怎么|^[不否没空错对这那]|不是|的$|[了吧]$|^(?:一[种个样串组]|用[来于户]|指|为了|因为|由|在)"
    "|[0-9六八]位|默认|必[须填]|请|忘[记了]|密码|重要|安全|登录|错误|正确|提醒"
)
NO_VALUE_IN_CODE = regex(
    r"^\W*$|\*\*|^x+$|^[<{$%\[]|[a-z_][(\[]|^[a-z_]+(?:\.[a-z_]+)+$|^https?:|your|example"
    r"|^(?:str(?:ing)?|none|null|true|false|required|optional|incorrect|invalid|wrong|text|bytes)\W*$"
)

# What explains a code as something else

NO_CODE = regex(
    r"https?://|www\.|[\w.+-]{1,64}@[\w-]+\.[a-z]{2}|(?:\d{1,3}\.){3}\d|[¥$] ?\d|\d+\.\d\d?(?![!-~])"
    r"|(?:1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d{2,3}-\d{7,8}|[48]00-?\d{3}-?\d{4})(?![0-9a-z#*@!])"
    r"|(?:(?:19|20)\d\d[-/.]\d\d?(?:[-/.]\d\d?)?|\d{2,3}/\d{2,3}|\d\d?:\d\d(?:[-~:]\d\d?(?::\d\d)?)?)(?![!-~])"
    rf"|20[1-4]\d(?= ?{_HAN})|[\d.]+ ?(?:k?[gmw]|m[lm]|cm|[gmt]b|mah|g?hz|mbps)(?![0-9a-z])"
    r"|\[\d\d?:\d\d(?::\d\d)?\](?![!-~])"
)
UNIT = regex(
    r" ?(?:[元块万年月日室米分天兆号路弄栋楼层页次步克人个张件份位条字%]|公里|毫升|大卡|小时|以[内上下]|左右)"
)
_SERIALS = "订单|快递|运单|税号|券码|流水|发票|交易号|[单工学编型货批序群尾票议]号|order(?: id| no)?"
_UP_TO_IT = rf"(?:(?![密锁卡]){_HAN}){{0,3}}[:#.\s]*$|行及账号[^\n]*$"
SERIAL = regex(f"(?:{_SERIALS}){_UP_TO_IT}")
LABELLED = regex(
    rf"(?:{_SERIALS}|车位|车停|停[在车]|车牌|[房包]间|房号|室|工位|座位|门牌|地址|邮编|航班|车次|高铁|火车|飞机"
    r"|[取提][件货餐票]|驿站|丰巢|菜鸟|优惠码|报错|版本|尺[码寸]|电话|手机号|分机|热线|客服"
    r"|租|[价费薪]|[货存贷付]款|工资|预算|[花扣]了|[借欠还]了?|付了|[余金]额|里程|步数|上限)"
    rf"{_UP_TO_IT}|[¥$] ?$|(?<!\d)1[3-9]\d (?:\d{{4}} )?$"
)
FLAT = regex(f"[1-3][0-9]0[1-9] ?(?![是就为这那]){_HAN}")

# Shapes that need no word

KEY = regex(
    r"(?<![a-z0-9])(?:(?:sk|gh[pousr]|github_pat|glpat|xox[abp]|hf)[-_](?=[\w-]{0,40}\d)[\w-]{12,}"
    r"|(?:akia|ltai)[a-z0-9]{12,20}\b|aiza[\w-]{30,}|eyj[\w-]{10,999}+\.[\w.-]{10,})"
    r"|-----begin [a-z ]{0,20}private key-----[\s\w+/=:,]*+(?:-----end [a-z ]{0,20}-----)?"
    r"|://[^\s/:]{0,99}:([^\s/@]{1,99})@|mysql[^\n]{0,80} -p([!-~]{4,})"
    r"|bearer ((?=[\w.-]{0,40}\d)[\w.=-]{16,})",
    re.ASCII,
)
MIXED = regex(
    r"(?<![!-9;-<>-~])(?=\S{0,30}[a-z])(?=\S{0,30}[A-Z])(?=\S{0,30}\d)(?=\S{0,30}[!@#$&*])"
    r"[A-Za-z0-9][\w!@#$%&*]{7,30}(?![!-~])",
    re.ASCII,
)
NUMBER = regex(
    r"(?<![0-9a-z_./=-])(?:"
    r"[1-8]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d ?\d{3}[\dx]"  # an identity card
    r"|62\d\d(?:[ -]?\d){12,15}|[3-5]\d{3}(?:[ -]\d{4}){3}(?:[ -]\d{3})?"  # UnionPay, or written as cards are
    r"|(?P<card>[45]\d{15}|3[47]\d{13})|e[a-z0-9]\d{7}"  # other cards; a passport
    rf"|[#*]?{_D}{{4,10}}(?:#(?![楼栋])|(?=[\s，]?[再然后加按摁一下个]{{0,5}}[井星#][号键]))"  # on a keypad
    r")(?![0-9a-z_]|\.\w)"
)

# Tables

COLUMN = regex(rf"{_HAN}{{0,4}}(?:密码|口令|密钥)|(?:login_)?(?:{_IN_ENGLISH})")
HEADING = regex(rf"^(?=[^\n]{{0,200}}?(?:密码|口令|密钥|{_IN_ENGLISH}))[^\n(=:，。]{{4,300}}$", re.MULTILINE)
ROW = regex("[^\n]+")
CELLS = {mark: regex(rf'(?<![^\n{mark}])(?:"[^"\n]*"|[^\n{mark}]*)') for mark in "\t|,"} | {
    " ": regex(r"\S+")
}
IN_A_CELL = regex(r'[ "]*+((?=[!-~]*[0-9a-z])[!-~]{3,200}?)[ "\r]*')

# A memo's title

PAUSE = regex(rf"[{_END}：:=/]|{_IS}")
PADDING = regex(r"^[\W_]+|(?:[\W_]|[先再]?[按输摁]入?|[在的]|\bis)+$")
