"""A loopback server that speaks the wire formats of the search services and of Open-Meteo."""

import json
import threading
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

KEY = "sk-loopback"
_FIELDS = ("name", "latitude", "feature_code", "country_code", "country", "admin1", "population")
PLACES = [
    {"longitude": 100.0} | {key: value for key, value in zip(_FIELDS, row, strict=True) if value}
    for row in [
        ("杭州", 30.29, "PPLA", "CN", "中国", "浙江", 9236032),
        ("杭州", 30.06, "PPL", "CN", "中国", "四川", 0),
        ("宁波市", 29.88, "PPLA2", "CN", "中国", "浙江", 3731203),
        ("北京", 39.91, "PPLC", "CN", "中国", "北京市", 18960744),
        ("丽江", 27.1, "PPL", "CN", "中国", "湖南", 0),
        ("丽江市", 26.87, "PPLA2", "CN", "中国", "云南", 211151),
        ("广东", 29.9, "PPL", "CN", "中国", "重庆市", 0),
        ("深圳", 22.55, "PPLA2", "CN", "中国", "广东", 17494398),
        ("吉林市", 43.85, "PPLA2", "CN", "中国", "吉林", 1895865),
        ("呼和浩特", 40.81, "PPLA", "CN", "中国", "内蒙古", 2350000),
        ("凤凰", 29.7, "PPLA4", "CN", "中国", "重庆市", 14574),
        ("凤凰县", 27.94, "PPLA3", "CN", "中国", "湖南", 0),
        ("阳朔", 24.78, "PPL", "CN", "中国", "广西", 0),
        ("东京", 32.2, "PPL", "CN", "中国", "江苏", 0),
        ("東京", 35.69, "PPLC", "JP", "日本", "东京都", 9733276),
        ("日本", 35.7, "PCLI", "JP", "日本", "", 126529100),
        ("伦敦", 42.98, "PPL", "CA", "加拿大", "安大略", 422324),
        ("倫敦", 51.51, "PPLC", "GB", "英国", "英格兰", 8961989),
        ("开罗", 37.01, "PPLA2", "US", "美国", "伊利诺伊州", 1733),
        ("Bath", 51.38, "PPLA3", "GB", "United Kingdom", "England", 94782),
        ("Bathinda", 30.21, "PPL", "IN", "India", "Punjab", 285788),
    ]
]


class LookupServer(ThreadingHTTPServer):
    """`pages` are the hits of every search. `failure`, a status and a body, answers instead if it is set."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = [("新地铁线开通", "https://www.news.example/a?id=1", "十二号线今天开通。")]
        self.queries, self.places_asked = [], []
        self.failure = None
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def weather_section(self, **more):
        return {"geocoding_url": self.url, "forecast_url": self.url, **more}

    def search(self, method, path, given):
        def hits(*keys):
            return [dict(zip(keys, page, strict=True)) for page in self.pages]

        formats = {
            ("POST", "/v1/tools/search", "query"): {"results": hits("title", "url", "summary")},
            ("POST", "/v1/tools/search", "text_query"): {"search_results": hits("title", "url", "snippet")},
            ("POST", "/web_search", "search_query"): {"search_result": hits("title", "link", "content")},
            ("POST", "/v1/web-search", "query"): {
                "data": {"webPages": {"value": hits("name", "url", "summary")}}
            },
            ("POST", "/search", "query"): {"results": hits("title", "url", "content")},
            ("GET", "/search", "q"): {"results": hits("title", "url", "content")},
        }
        for (its_method, its_path, field), answer in formats.items():
            if (method, path) == (its_method, its_path) and field in given:
                if len(given[field]) > (70 if field == "search_query" else 128):
                    return 400, {"error": {"message": "query too long"}}
                self.queries.append(given[field])
                return 200, answer
        return 404, {}

    def places(self, given):
        """Two characters match only exactly, and empty fields are left out."""
        self.places_asked.append(name := given["name"])
        listed = [each for each in PLACES if each["name"].isascii() == (given["language"] == "en")]
        found = [each for each in listed if each["name"].lower()[: len(name) if name[2:] else None] == name]
        return 200, {"results": found[::-1]} if found else {"generationtime_ms": 0.1}

    def forecast(self, given):
        today = datetime.now(ZoneInfo("Asia/Shanghai" if given.get("timezone") == "auto" else "UTC")).date()
        ahead = range(int(given["forecast_days"]))
        daily = {
            "time": [str(today + timedelta(each)) for each in ahead],
            "weather_code": [(0, 61, 3)[each % 3] for each in ahead],
            "temperature_2m_max": [10.4 + each for each in ahead],
            "temperature_2m_min": [-0.3 + each for each in ahead],
            "precipitation_probability_max": [(0, 80, None)[each % 3] for each in ahead],
        }
        return 200, {"current": {"temperature_2m": float(given["latitude"]) - 25}, "daily": daily}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _answer(self, given):
        server, path = self.server, urlsplit(self.path).path
        server.answering.wait(60)
        if server.failure:
            status, body = server.failure
        elif self.command == "POST" and self.headers["Authorization"] != f"Bearer {KEY}":
            status, body = 401, {"error": {"message": "bad key"}}
        elif path == "/v1/search":
            status, body = server.places(given)
        elif path == "/v1/forecast":
            status, body = server.forecast(given)
        else:
            status, body = server.search(self.command, path, given)
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
