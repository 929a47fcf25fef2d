"""Characters that a text layer holds in place of the ones that a person would type."""

import unicodedata

from kairos.text.patterns import regex

# Many fonts draw a radical and a character with one glyph, and map it back to the radical.
# Unicode's normalisation covers the Kangxi radicals, but not their simplified forms.
_RADICALS = """
⺁厂 ⺅亻 ⺇几 ⺊卜 ⺌小 ⺎兀 ⺐尢 ⺒巳 ⺓幺 ⺔彑 ⺕彐 ⺖忄 ⺘扌 ⺙攵 ⺛旡 ⺜日 ⺝月 ⺞歺 ⺠民 ⺡氵
⺢氺 ⺣灬 ⺧牛 ⺨犭 ⺩王 ⺪疋 ⺫罒 ⺬示 ⺭礻 ⺮竹 ⺯糹 ⺰纟 ⺶羊 ⺼月 ⺽臼 ⺾艹 ⻁虎 ⻂衤 ⻃覀 ⻄西
⻅见 ⻆角 ⻈讠 ⻉贝 ⻊足 ⻋车 ⻌辶 ⻍辶 ⻏阝 ⻐钅 ⻑長 ⻒镸 ⻓长 ⻔门 ⻖阝 ⻗雨 ⻘青 ⻙韦 ⻚页 ⻛风
⻜飞 ⻝食 ⻟飠 ⻠饣 ⻢马 ⻣骨 ⻤鬼 ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻫斉 ⻬齐 ⻭歯 ⻮齿 ⻯竜 ⻰龙 ⻱龜
⻲亀 ⻳龟 ⾭青 ⼾户
"""
_TYPED = {ord(radical): character for radical, character in map(tuple, _RADICALS.split())}
# Radicals, compatibility ideographs, Latin ligatures, and punctuation for vertical text.
_COMPATIBLE = regex("[\u2e80-\u2fdf\uf900-\ufb06\ufe10-\ufe19\ufe30-\ufe48\U0002f800-\U0002fa1f]")


def as_typed(text: str) -> str:
    text = text.translate(_TYPED).replace("\xad", "")
    return _COMPATIBLE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
