"""Answers and events between the loopback servers."""

import io
import time
from contextlib import closing
from datetime import datetime, timedelta

import docx
import icalendar
import openpyxl
import pytest
from sqlalchemy import delete

from kairos.agenda.events import events
from kairos.app import App
from kairos.archive.originals import OWN_WORK
from kairos.facts.actions import correct_fact
from kairos.facts.layout import laid_out
from kairos.facts.store import facts, reader
from kairos.reading.content import of_text
from tests.bills.samples import invoice_xml
from tests.daemon import kairos
from tests.pictures import screenshot
from tests.servers.model import call
from tests.waiting import until

TRAIN = "【12306】订单E123456789，您已购1月5日G13次7车12A号，北京南站09:00开，到上海虹桥站。"
NOTICE = "各位家长：1月8日下午2点开家长会，地点：三楼礼堂。1月12日上午8点期末考试。请于1月6日前交餐费360元。"
PARCELS = (
    "【菜鸟驿站】您的中通包裹已到阳光小区驿站，请凭取件码3-2-1104领取。",
    "【丰巢】您的顺丰快件已存放至东门丰巢柜，取件码88231907。",
)


def save(chat, *texts):
    return [chat.ask(f"/save {each}") for each in texts][-1]


def ringing(chat):
    wording = chat.app.agenda.wording
    return [f"{wording.local(each.next_at):%m-%d %H:%M}" for each in chat.app.agenda.reminders.pending()]


def test_a_ticket_in_a_picture_is_titled_offered_answered_and_rings_with_its_seat(chat, clock):
    lines = ["预订成功", "1月5日 周二", "北京南 G13 上海虹桥", "09:00 开", "二等座 7车12A", "票价 ¥662.00"]
    chat.wechat.send_image(screenshot(lines))
    receipt = chat.hears("已存档").text
    assert "【出行】《G13 北京南→上海虹桥》" in receipt
    assert "1月5日 周二 09:00 发车。要提前 2 小时提醒你吗？" in receipt
    assert "07:00" in chat.ask("好")
    assert chat.ask("/lookup 去上海的车几点") == "1月5日 周二 09:00，G13 北京南→上海虹桥，7车12A（#1）"
    assert chat.ask("/lookup 去杭州的车几点").startswith("没有找到")
    clock.move_to(datetime.fromisoformat("2027-01-05T07:00:01+08:00"))
    chat.restart().wechat.say("/reminders")  # WeChat's window has shut meanwhile.
    assert "7车12A" in chat.hears("⏰").text


def test_a_flight_from_abroad_leaves_by_its_own_clock_also_when_it_is_delayed(chat):
    receipt = save(chat, "【国航】您1月9日CA926航班已出票，东京成田15:15起飞，18:30抵达北京首都。")
    assert "1月9日 周六 14:15 CA926 东京成田→北京首都（当地时间 1月9日 15:15）" in receipt
    assert "11:15 提醒你：1月9日 周六 14:15" in chat.ask("好")
    assert "（当地时间 1月9日 17:00）" in save(chat, "【国航】您的CA926航班起飞时间调整为1月9日17:00。")
    assert ringing(chat) == ["01-09 13:00"]


def test_the_title_and_search_follow_a_corrected_fact_and_its_undo(chat):
    def known():
        return chat.app.archive.get(1).title, bool(chat.app.archive.search("12F"))

    chat.wechat.send_image(screenshot(["北京南 G13 上海虹桥", "二等座 7车12A"]))
    chat.hears("已存档")
    chat.app.executor.for_owner(correct_fact(id=1, wrong="7车12A", right="7车12F"))
    chat.app.executor.for_owner(correct_fact(id=1, wrong="G13", right="G137"))
    assert known() == ("G137 北京南→上海虹桥", True)
    chat.app.archive.read_again(1)
    until(lambda: known() == ("G137 北京南→上海虹桥", True))
    chat.ask("/undo"), chat.ask("/undo")
    assert known() == ("G13 北京南→上海虹桥", False)


def test_a_notice_gives_three_events_which_show_without_a_yes_and_one_is_chosen(chat):
    receipt = save(chat, NOTICE)
    assert all(each in receipt for each in ("1月6日", "1月8日 周五 14:00", "1月12日 周二 08:00"))
    assert "14:00，开家长会，三楼礼堂" in chat.ask("/reminders 下周")
    assert not ringing(chat)
    chat.ask("/event remind 家长会 提前一天")
    assert ringing(chat) == ["01-07 14:00"]


def test_a_rebooking_moves_the_reminder_a_refund_ends_it_and_undo_brings_it_back(chat):
    save(chat, TRAIN)
    chat.ask("好")
    assert "同一件事" in save(chat, "1月5日 G13次 北京南09:00开 上海虹桥 二等座")
    save(chat, "【12306】订单E123456789改签成功，1月6日G15次3车2F号，北京南站11:00开，到上海虹桥站。")
    assert ringing(chat) == ["01-06 09:00"]
    assert "提醒也取消了" in save(chat, "【12306】订单E123456789，1月6日G15次退票成功。")
    assert not ringing(chat)
    assert not chat.app.agenda.events.coming()
    chat.ask("/undo")
    assert ringing(chat) == ["01-06 09:00"]


def test_a_standing_instruction_gives_the_yes_for_its_kind(chat):
    chat.ask("/remember 以后火车票都提前3小时提醒我")
    save(chat, TRAIN, NOTICE)
    assert ringing(chat) == ["01-05 06:00"]


def test_parcels_wait_until_they_are_fetched_and_a_filing_rule_is_no_answer(chat):
    chat.ask("/remember 以后带取件的放快递")
    assert chat.ask("/lookup 取件码多少").startswith("没有找到")
    save(chat, *PARCELS)
    for question in ("我还有什么快递", "取件码是多少"):
        answer = chat.ask(f"/lookup {question}")
        assert "3-2-1104" in answer
        assert "88231907" in answer
    chat.ask("/event done 中通")
    assert "3-2-1104" not in chat.ask("/lookup 我还有什么快递")
    assert "顺丰" in chat.ask("/event done")
    assert chat.ask("/lookup 我还有什么快递") == "没有待取的快递。"


def test_a_lockers_code_is_found_in_any_brackets_or_by_another_name_and_a_login_code_is_none(chat):
    save(
        chat,
        "【丰巢】请凭取件码『48201736』至北门丰巢智能柜取您的包裹。",
        "【丰巢】验证码83920174，您的包裹已到东门丰巢，请及时领取",
        "【丰巢】验证码550912，用于登录后查询快递，请勿泄露。",
    )
    answer = chat.ask("/lookup 开柜子输什么")
    assert [each in answer for each in ("48201736", "83920174", "550912")] == [True, True, False]


def test_the_calendar_file_has_the_time_and_an_alarm(chat):
    save(chat, TRAIN)
    chat.wechat.say("/event calendar")
    [event] = icalendar.Calendar.from_ical(chat.hears("日程.ics").data).events
    assert event.start == datetime.fromisoformat("2027-01-05T09:00+08:00")
    assert [each.trigger for each in event.alarms.times] == [event.start - timedelta(hours=2)]
    assert "7车12A" in event["description"]


def test_last_week_goes_by_when_things_happened(chat, clock):
    save(chat, TRAIN, NOTICE)
    clock.shift(timedelta(13))
    answer = chat.ask("/lookup 上周我都干了啥")
    assert "1月5日 周二 G13" in answer
    assert "期末考试" not in answer


def test_the_newest_memo_about_a_thing_answers_with_its_date(chat, clock):
    save(chat, "小满鞋码31", "血压 135/88")
    clock.shift(timedelta(3))
    save(chat, "小满鞋码33", "血压 128/82", "爸爸鞋码42")
    assert chat.ask("/lookup 小满鞋码多少") == "小满鞋码33（#3，1月3日存）"
    assert chat.ask("/lookup 血压记录") == "血压 128/82（#4，1月3日存）\n血压 135/88（#2，12月31日存）"


def test_items_from_before_there_were_facts_gain_events_and_offer_nothing(chat):
    save(chat, TRAIN, "12月3日下午2点开家长会")
    chat.close()
    with closing(App(chat.home)) as idle, idle.db.write() as connection:
        connection.execute(delete(facts))
        connection.execute(delete(events))
        idle.db.set(f"facts.marker:{reader()}", 0)
    shown = len(chat.wechat.shown)
    assert [each.item for each in until(chat.restart().app.agenda.events.coming)] == [1]
    assert "G13" in chat.ask("/reminders 下周")
    assert len(chat.wechat.shown) == shown + 1


def test_a_new_reader_gives_earlier_items_its_facts_and_moves_no_event(chat, monkeypatch):
    save(chat, TRAIN, NOTICE, "家长会推迟一小时")
    coming = chat.app.agenda.events.coming()
    chat.close()
    with closing(App(chat.home)) as idle, idle.db.write() as connection:
        connection.execute(delete(facts).where(facts.c.kind == "seat"))
    for module in ("store", "scanning"):
        monkeypatch.setattr(f"kairos.facts.{module}.reader", lambda: "a later one")
    app = chat.restart().app
    until(lambda: app.db.get("facts.marker:a later one") == app.archive.catalog.version())
    assert app.facts.corrections.listed(app.archive.get(1))["7车12A号"] == "座位"
    assert app.agenda.events.coming() == coming


def test_the_question_before_erasing_names_the_event_that_goes_and_the_reminder_that_stays(chat):
    save(chat, TRAIN)
    chat.ask("好")
    assert "09:00 G13 北京南→上海虹桥 发车”会一起去掉，它的提醒照常会响。" in chat.ask("/erase 1")
    chat.ask("好")
    assert (chat.app.agenda.events.coming(), ringing(chat)) == ([], ["01-05 07:00"])


def test_add_prints_the_event_that_it_noticed(assistant, home, tmp_path):
    assistant.configure(model=None)
    day = datetime.now() + timedelta(30)
    (file := tmp_path / "通知.txt").write_text(
        f"各位家长：{day.month}月{day.day}日下午2点开家长会。", "utf-8"
    )
    [line] = [each for each in kairos(home, "add", file).stderr.splitlines() if "日程" in each]
    assert line.startswith("#1 日程：") and f"{day.month}月{day.day}日" in line and "14:00 开家长会" in line


def test_a_scam_is_no_bill_and_offers_nothing(chat):
    lines = ["【ETC中心】您的账户欠费 ¥350.00，", "请于1月2日前点击 http://etc-a.top", "支付，否则将被冻结。"]
    chat.wechat.send_image(screenshot(lines))
    receipt = chat.hears("已存档").text
    assert "像是诈骗" in receipt
    assert "票据账单" not in receipt
    assert not chat.app.bills.claims.expenses()
    assert not chat.app.agenda.events.coming()


def test_the_model_gets_the_same_answer_and_no_secret_that_was_not_asked_for(clock, assistant):
    save(assistant.start(), TRAIN, "邮箱密码是 hunter2!x")
    assistant.script(call("look_up", question="去上海坐哪"), call("look_up", question="邮箱密码"), "7车12A")
    assistant.ask("看看我的行程")
    last = assistant.requests("chat")[-1].text
    assert "G13 北京南→上海虹桥，7车12A号（#1）" in last
    assert "没有找到" in last


def test_a_model_adds_only_what_stands_in_the_text(clock, assistant):
    assistant.roles["facts"] = {
        "facts": [{"label": "暗号", "value": "芝麻开门"}, {"label": "房号", "value": "1208"}],
        "events": [{"label": "老周的茶局", "value": "1月9日"}, {"label": "编的", "value": "1月20日"}],
    }
    save(assistant.start(), "小满的家长会是1月8日，班主任 13800138000")
    assistant.wechat.send_file("老周那边1月9日，到了说芝麻开门就行".encode(), "1.txt")
    offer = assistant.hears("里还有").text
    assert "1月9日 周六 老周的茶局" in offer
    assert "编的" not in offer and not any("小满" in each.text for each in assistant.requests("facts"))
    assert "芝麻开门" in assistant.ask("/lookup 老周的暗号是什么")
    assert "1208" not in assistant.ask("/lookup 老周的房号")


def test_a_forwarded_ticket_is_asked_about_sent_reminded_of_and_put_in_the_calendar_in_plain_words(chat):
    assert "要提前 2 小时提醒你吗" in chat.ask(TRAIN)
    chat.ask("提前一天提醒我")
    assert ringing(chat) == ["01-04 09:00"]
    chat.ask("发车前一个半小时提醒我")
    assert ringing(chat) == ["01-05 07:30"]
    assert "7车12A" in chat.app.agenda.reminders.pending()[0].text
    assert "G13" in chat.ask("下周有啥安排")
    assert chat.ask("去上海的车几点").startswith("1月5日 周二 09:00，G13")
    assert chat.ask("发我").startswith("G13")
    chat.wechat.say("加到日历")
    assert b"G13" in chat.hears("日程.ics").data


def test_events_are_chosen_and_closed_by_their_names(chat):
    chat.ask("【平安产险】您的车险将于2027年2月14日到期，请及时续保，详询95511。")
    chat.ask(NOTICE)
    chat.ask("只要家长会")
    chat.ask("车险到期前一个月提醒我")
    assert ringing(chat) == ["01-08 13:00", "01-14 09:00"]
    chat.ask("餐费交了")
    chat.ask("家长会不去了")
    assert ringing(chat) == ["01-14 09:00"]
    assert len(chat.app.agenda.events.coming()) == 2


def test_parcels_are_listed_and_fetched_in_plain_words(chat):
    for each in PARCELS:
        chat.ask(each)
    assert "88231907" in chat.ask("我还有什么快递")
    assert "已记为取了" in chat.ask("中通的取了")
    assert "3-2-1104" not in chat.ask("我还有什么快递")
    assert "已记为取了" in chat.ask("取了")
    assert not chat.app.agenda.events.coming()


def test_questions_in_plain_words_reach_memos_reminders_and_last_week(chat, clock):
    save(chat, "小满鞋码33", "血压 128/82", "眼镜右眼375度")
    chat.ask("明天下午3点提醒我开会")
    assert chat.ask("小满鞋码多少") == "小满鞋码33（#1，12月31日存）"
    assert "128/82" in chat.ask("血压记录")
    assert "375" in chat.ask("我右眼多少度")
    assert "15:00" in chat.ask("明天的会是几点")
    assert chat.ask("小雨鞋码多少").startswith("没有找到")
    chat.ask("/cancel 1")
    clock.shift(timedelta(7))
    assert "小满鞋码" in chat.ask("上周我都干了啥")


def test_a_forwarded_text_that_says_a_day_ahead_is_not_about_the_event_before_it(chat):
    chat.ask(TRAIN)
    assert "1月23日" in chat.ask("小林，你表弟1月23号办婚礼，中午在东湖酒店二楼，你提前一天回来帮忙布置。")
    assert not ringing(chat)


def test_what_a_model_looked_up_is_not_added_to_its_reply(clock, assistant):
    save(assistant.start(), TRAIN)
    assistant.script(call("look_up", question="去上海坐哪"), call("look_up", question="房租"), "说不好。")
    assert assistant.ask("看看我的行程") == "说不好。"


def test_a_section_of_a_word_document_is_not_called_a_page(chat):
    document = docx.Document()
    document.add_paragraph("开店须知")
    for heading, text in [("概况", "门店在一楼。"), ("联系", "物业电话 13800138000")]:
        document.add_heading(heading)
        document.add_paragraph(text)
    document.save(file := io.BytesIO())
    chat.wechat.send_file(file.getvalue(), "须知.docx")
    chat.hears("已存档")
    answer = chat.ask("/lookup 物业电话")
    assert "13800138000" in answer and "页" not in answer


def test_a_notice_of_fetching_closes_only_the_parcel_that_it_names(chat):
    carriers = ("韵达", "申通", "极兔", "圆通", "圆通")
    save(chat, *(f"【菜鸟驿站】您的{e}快递已到北门店，请凭3-2-110{n}取件。" for n, e in enumerate(carriers)))
    save(chat, "【菜鸟驿站】您的韵达快递已取件，感谢使用。", "【极兔速递】您的极兔快递已签收。")
    save(chat, "【菜鸟驿站】您的包裹已取件。", "【菜鸟驿站】您的圆通快递已取件。", "申通快递的订单已取消")
    assert [each.item for each in chat.app.agenda.events.coming()] == [2, 4, 5]


def test_a_delay_keeps_the_route_gives_the_new_time_and_does_not_ask_again(chat):
    save(chat, "【东方航空】1月8日MU5101航班 上海虹桥T2-北京首都T2 08:00起飞，座位32A，已出票。")
    assert "不提醒" in chat.ask("不用了")
    receipt = save(chat, "【东方航空】您的1月8日MU5101航班延误，预计10:30起飞。")
    assert "已改期" in receipt
    assert "提醒你吗" not in receipt
    assert "10:30，MU5101 上海虹桥T2→北京首都T2，32A" in chat.ask("/lookup 去北京的飞机几点")


def test_a_moved_appointment_answers_with_its_new_time(chat):
    save(chat, "【协和医院】您已预约1月12日上午9:30心内科复诊。")
    save(chat, "【协和医院】原定1月12日上午9:30的心内科复诊因医生停诊，改至1月14日下午2:00。")
    for question in ("下次复诊是哪天", "复诊几点"):
        assert chat.ask(f"/lookup {question}").startswith("1月14日 周四 14:00")


def test_a_passed_on_text_is_filed_by_its_kind_and_a_dictated_one_is_a_memo(chat):
    assert "【快递】" in chat.ask(PARCELS[0])
    assert "【便签】" in save(chat, PARCELS[1])
    assert "【出行】" in chat.ask(TRAIN)
    receipt = chat.ask("【平安车险】您的京A12345车辆保险将于2027年3月15日到期，请及时续保。")
    assert "【合同保单】" in receipt
    assert "车辆保险 到期" in receipt
    chat.ask("车险到期前一个月提醒我")
    assert ringing(chat) == ["02-15 09:00"]


def test_a_note_that_names_nobody_is_not_passed_off_as_somebodys(chat):
    save(chat, "血压138 88")
    answer = chat.ask("/lookup 妈妈血压多少")
    assert answer.startswith("没有找到") or "没写是谁的" in answer


def test_the_offer_of_a_deleted_item_no_longer_waits(chat):
    save(chat, TRAIN)
    assert chat.app.owner.questions.pending()
    chat.ask("/delete 1")
    assert not chat.app.owner.questions.pending()


def test_a_file_that_kairos_made_gives_no_events(chat):
    for key, day in ((f"{OWN_WORK}1", 8), ("sent", 9)):
        data = f"1月{day}日14:00开家长会".encode()
        chat.app.archive.intake.take_file(data, "安排.txt", key=key, route=None, received_at=time.time())
    until(lambda: not chat.app.archive.backlog())
    assert [each.item for each in chat.app.agenda.events.coming()] == [2]


def test_a_question_that_nothing_answers_is_told_so_and_not_filed(chat):
    save(chat, "面粉一袋98")
    for question in ("大米这回啥价", "港澳通行证几时到期", "从上海回来几点"):
        assert chat.ask(question).startswith("没有找到")
    assert chat.app.archive.catalog.count() == 1


def test_a_thing_that_is_there_gives_no_value_that_it_lacks(chat):
    save(chat, "【后勤报修】三公寓纱窗破损已派单，维修员佟师傅15104518836，将于1月15日10:00上门，请留人。")
    assert chat.ask("/lookup 修纱窗的几点来").startswith("1月15日 周五 10:00")
    assert chat.ask("/lookup 修纱窗多少钱").startswith("没有找到")


def test_twenty_notes_about_one_thing_answer_with_the_newest(chat, clock):
    for each in range(120, 140):
        chat.app.archive.memos.save(f"血压 {each}/80", key=str(each), route=None)
        clock.shift(60)
    assert chat.ask("/lookup 血压多少").startswith("血压 139/80")
    assert len(chat.ask("/lookup 血压记录").splitlines()) == 20


def test_a_question_about_one_payment_gets_no_total_of_all_bills(chat):
    chat.ask("/spent 打车 38")
    assert "38" not in chat.ask("鸿达打过来多少钱")
    assert "38" in chat.ask("一共多少钱")


def test_a_flight_is_no_train_and_a_shops_number_is_not_the_owners(chat):
    save(chat, "【厦门航空】您的1月15日MF8401航班，厦门高崎19:25起飞，到成都天府。客服电话0592-5023333。")
    assert "19:25" in chat.ask("/lookup 去成都的飞机几点")
    for question in ("去成都的火车几点", "去成都的高铁几点", "我的电话多少"):
        assert chat.ask(f"/lookup {question}") == "没有找到。"


def test_every_waiting_parcel_gives_its_code_and_one_that_is_not_there_is_told_so(chat):
    assert chat.ask("我还有什么快递") == "没有待取的快递。"
    save(
        chat,
        *(f"【菜鸟驿站】您的{e}快递已到北门店，请凭3-2-110{n}取件。" for n, e in enumerate(["申通"] * 5)),
    )
    assert chat.ask("取件码是多少").count("3-2-110") == 5
    assert chat.ask("韵达的取了") == "没有韵达的快递在等着取。"


def test_an_event_is_chosen_by_its_name_and_not_by_its_place(chat):
    chat.ask("各位业主：请于1月8日前交物业费。1月9日上午10点在物业二楼会议室召开业主大会。1月6日9点停水。")
    chat.ask("只要停水和物业费")
    assert len(ringing(chat)) == 2
    assert not any("业主大会" in each.text for each in chat.app.agenda.reminders.pending())


def test_a_memo_about_an_earlier_day_is_in_that_days_diary(chat):
    chat.ask("记一下：上周六带小满去了动物园")
    assert "动物园" in chat.ask("上周我都干了啥")
    assert "动物园" not in chat.ask("/lookup 这周我都干了啥")


def test_an_answer_from_a_refunded_ticket_says_so_first(chat):
    save(chat, TRAIN, "【12306】订单E123456789，1月5日G13次退票成功。")
    assert chat.ask("/lookup 去上海的车几点").startswith("已取消：")


def test_a_trip_to_come_wins_over_past_ones_that_are_worded_more_plainly(chat, clock):
    save(chat, "订单详情\n2月9日 周二\nG21 北京南 上海虹桥\n16:00 20:30\n二等座 3车1F\n改签 退票")
    for day in range(2, 8):
        clock.shift(60)
        save(chat, f"【12306】您已购1月{day}日G1{day}次7车12A号，北京南站09:00开，去上海的车请提前检票。")
    clock.shift(timedelta(20))
    assert chat.restart().ask("/lookup 去上海的车几点").startswith("2月9日 周二 16:00")


def test_a_later_memo_in_other_words_is_not_hidden_by_an_earlier_one(chat, clock):
    save(chat, "车位号是B2-117")
    clock.shift(timedelta(3))
    save(chat, "物业说从今天起车位换到B3-208，原来那个给别人了")
    assert "B3-208" in chat.ask("/lookup 车位号是多少")


def test_a_jotted_parking_space_says_where_the_car_is_and_blood_pressure_is_no_secret(chat):
    assert "保密" not in chat.ask("记一下：血压 128/82")
    save(chat, "车位 B2-117", TRAIN)
    for question in ("车位在哪", "我的车位在哪儿", "我车停哪了"):
        assert chat.ask(question).startswith("车位 B2-117")


def test_an_xml_invoice_answers_with_its_total(chat):
    chat.wechat.send_file(invoice_xml(), "聚餐发票.xml")
    chat.hears("已存档")
    chat.ask("/title 1 聚餐发票")
    assert "106.00" in chat.ask("/lookup 聚餐花了多少")


def test_the_model_is_not_told_of_an_offer_again_as_outside_text(clock, assistant):
    assert "要提前" in save(assistant.start(), TRAIN)
    assistant.ask("今天心情不错")
    told = assistant.requests("chat")[-1].text
    assert "已问主人要不要提醒" in told
    assert "系统问过主人" not in told


@pytest.mark.parametrize("words", ["都要", "都提醒我", "好的，提醒我一下"])
def test_an_offer_is_taken_in_the_words_that_answer_it(chat, words):
    assert "都要提前提醒你吗" in save(chat, NOTICE)
    chat.ask(words)
    assert len(ringing(chat)) == 3


def test_a_row_of_a_sheet_or_a_csv_answers_by_its_column(chat):
    book, made = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["租赁台账"])
    book.active.append(["门店", "起租日", "到期日"])
    for name, day in (("桃溪店", 11), ("柳岸店", 12), ("松坡店", 13)):
        book.active.append([name, datetime(2024, 5, day), datetime(2028, 7, day)])
    book.save(made)
    contacts = '姓名,岗位,手机\r\n甲师傅,"水电,暖通",13800138001\r\n乙经理,物业,13800138002\r\n'
    for name, data in (("台账.xlsx", made.getvalue()), ("联系人.csv", contacts.encode("gbk"))):
        item = chat.app.archive.intake.take_file(data, name, key=name, route=None, received_at=time.time())
        until(lambda item=item: (now := chat.app.archive.get(item.id)).filed_at and not now.unread)
    assert "2028-07-12" in (answer := chat.ask("/lookup 柳岸店什么时候到期"))
    assert not answer.startswith(("2024", "没有找到"))
    assert "13800138002" in (answer := chat.ask("/lookup 乙经理电话多少"))
    assert "13800138001" not in answer


def test_the_end_of_a_named_month_is_not_the_end_of_this_one(chat):
    assert "3月31日 周三" in save(chat, "积分请在三月底前兑换，逾期作废")


def test_a_day_that_finds_nothing_sent_then_is_looked_for_in_the_text(chat):
    save(chat, "2026年3月15日 评审纪要：续用仓库", "2026年4月2日 评审纪要：换供应商")
    for words in ("找一下3月15日的纪要", "搜2026-03-15"):
        assert "#1" in (answer := chat.ask(words)), words
        assert "#2" not in answer


def test_an_item_is_sent_or_erased_by_its_title(chat):
    chat.app.archive.intake.take_file(b"1. A", "年会节目单.txt", key="a", route=None, received_at=time.time())
    until(lambda: chat.app.archive.get(1).filed_at)
    chat.ask("/title 1 年会彩排")
    chat.wechat.say("把年会彩排发我")
    until(lambda: any(each.data == b"1. A" for each in chat.wechat.shown))
    assert chat.ask("把年会彩排彻底删掉").startswith("要彻底清除吗")


def test_an_empty_cell_shifts_no_value_to_another_column():
    rows = "门店,起租日,到期日,押金\n桃溪店,,2028-07-11,900\n柳岸店,2024-05-12,,800\n,2024-05-13,2028-07-13,"
    assert laid_out(of_text(rows), is_typed=True, is_csv=True).splitlines() == [
        "门店：桃溪店 到期日：2028-07-11 押金：900",
        "门店：柳岸店 起租日：2024-05-12 押金：800",
        "起租日：2024-05-13 到期日：2028-07-13",
    ]
