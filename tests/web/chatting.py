"""The 对话 tab, as its owner uses it."""

from playwright.sync_api import expect


class Chat:
    def __init__(self, page, link):
        self.page = page
        page.goto(link)
        page.get_by_role("link", name="对话").click()
        self.words, self.send = page.get_by_label("消息", exact=True), page.get_by_role("button", name="发送")
        self.mine, self.answers = page.locator(".message.owner"), page.locator(".message.kairos")
        page.wait_for_url("**/chat")

    def say(self, text):
        self.words.fill(text)
        self.words.press("Enter")
        expect(self.words).to_have_value("")
        expect(self.page.locator("#attached li")).to_have_count(0)

    def hears(self, words):
        expect(answer := self.answers.filter(has_text=words).last).to_be_visible()
        return answer

    def pick(self, name, data):
        self.page.locator("#files").set_input_files({"name": name, "mimeType": "", "buffer": data})
