"""Uses the web page in headless Chromium. usage: test_page.py GPUWHY PAGE [unittest's arguments]"""

import base64
import functools
import gzip
import http.server
import json
import lzma
import shutil
import sys
import tempfile
import threading
import unittest
from pathlib import Path

from browser import Browser
from selenium.webdriver import ActionChains, Keys

sys.path.insert(0, str(Path(__file__).parent.parent / "harness"))
from saved_inputs import INPUTS, TESTS, answer_of

GPUWHY, PAGE = (Path(sys.argv.pop(1)).resolve() for _ in range(2))
NCCL_LOG = TESTS.parent / "examples/nccl.log"
EXPLAIN = """
const [paths, contents, done] = arguments;
const blobOf = (text) => new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
const files = contents.map(([path, text]) => ({ path, data: blobOf(text) }));
let answer;
ask({ command: "explain", paths }, files, { onAnswer: ({ json }) => (answer = json) })
  .then(() => done(answer), ({ message }) => done(message));
"""


class Page(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser(PAGE)
        cls.addClassCleanup(cls.browser.driver.quit)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.browser.open()

    def tearDown(self):
        requests = self.browser.requests()
        self.assertIn(self.browser.address, requests)
        self.assertEqual([url for url in requests if not url.startswith((self.browser.address, "blob:", "data:"))], [])
        self.assertEqual([one for one in self.browser.driver.get_log("browser") if one["level"] == "SEVERE"], [])

    def copied(self, selector):
        self.browser.find(selector).click()
        return self.browser.clipboard()

    def shown_json(self, view="explain"):
        self.browser.answer(view)
        return self.copied(f"#{view}-output [data-copies=json]")

    def write(self, name, data):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def test_gives_the_native_json_for_every_saved_input(self):
        for path in INPUTS:
            files = [one for one in (path, *path.rglob("*")) if one.is_file()]
            contents = [
                [str(one.relative_to(path.parent)), base64.b64encode(one.read_bytes()).decode()] for one in files
            ]
            with self.subTest(path):
                answer = self.browser.driver.execute_async_script(EXPLAIN, [path.name], contents)
                self.assertEqual(answer, answer_of(GPUWHY, "explain", path))

    def test_a_paste_is_explained_and_marked(self):
        self.assertIn("no network request", self.browser.find(".private").text)
        self.browser.paste("#log", NCCL_LOG.read_text())
        self.assertEqual(self.shown_json(), answer_of(GPUWHY, "explain", self.write("pasted", NCCL_LOG.read_bytes())))
        lines = NCCL_LOG.read_text().splitlines()
        self.assertEqual(self.browser.texts(".evidence mark"), [lines[0], lines[5]])
        self.assertEqual(self.browser.texts(".harmless mark"), [lines[3]])

    def test_a_paste_too_long_to_show_is_read_whole(self):
        self.browser.paste("#log", "step 1, loss 0.5\n" * 50000 + NCCL_LOG.read_text())
        self.assertIn("pasted:50006", self.shown_json())

    def test_dropped_files_and_folders_give_the_native_answer(self):
        job = TESTS / "jobs/ddp-4rank-02/input"
        log = NCCL_LOG.read_bytes()
        drops = [
            [job],
            sorted(job.iterdir()),
            [self.write("a.log.gz", gzip.compress(log[:100]) + gzip.compress(log[100:]))],
            [self.write("powershell.log", log.decode().replace("\n", "\r\n").encode("utf-16"))],
            *([Path(shutil.make_archive(self.folder / "job", kind, job))] for kind in ("zip", "gztar")),
        ]
        for paths in drops:
            with self.subTest(paths[0].name):
                self.browser.open()
                self.browser.drop(*paths)
                native = answer_of(GPUWHY, "explain", *(path.name for path in paths), folder=paths[0].parent)
                self.assertEqual(self.shown_json(), native)
                self.assertEqual(json.loads(native)["verdict"], "problem")

    def test_what_cannot_be_read_gets_a_reason_and_the_page_goes_on(self):
        with (self.folder / "huge.log").open("w") as file:
            file.truncate(2**30 + 1)
        for path, reason in (
            (self.folder / "huge.log", "up to 1 GiB"),
            (self.write("a.log.xz", lzma.compress(b"text")), "unpack it first"),
            (self.write("a.png", bytes(range(32)) * 9), "binary data"),
        ):
            self.browser.find("[type=reset]").click()
            self.browser.drop(path)
            self.assertIn(reason, self.browser.answer().text)
        self.browser.paste("#log", NCCL_LOG.read_text())
        self.assertIn("nccl-mempool-unsupported", self.shown_json())

    def test_a_large_log_shows_progress_and_can_be_stopped(self):
        member = gzip.compress("".join(f"step {step} took {step * 7919 % 1000} ms\n" for step in range(99999)).encode())
        self.browser.drop(self.write("long.log.gz", member * 400))
        self.browser.wait_for("#explain-output progress[value]")
        self.browser.find("#explain-output .stop").click()
        self.assertEqual(self.browser.texts("#explain-output [role=status]"), ["Stopped."])
        self.browser.drop(NCCL_LOG)
        self.assertIn("nccl-mempool-unsupported", self.shown_json())

    def test_text_from_a_log_stays_text(self):
        markup = "<img/src=x><b/id=injected>"
        log = f"libcuda.so: cannot open shared object file {markup}</pre></script>\n/x/{markup}/libcuda.so.1\n"
        self.browser.drop(self.write(f"{markup.replace('/', ' ')}.log", log.encode()))
        self.assertIn(markup, self.browser.answer().text)
        self.assertEqual(self.browser.texts("img, #injected"), [])

    def test_markdown_is_redacted_as_the_native_one_is(self):
        log = "export HF_TOKEN=hf_" + "a1B2" * 9 + "\n" + NCCL_LOG.read_text()
        self.browser.paste("#log", log)
        self.browser.answer()
        self.browser.wait_for("#explain-output [data-copies=markdown]:enabled")
        markdown = self.copied("#explain-output [data-copies=markdown]")
        self.assertEqual(markdown, answer_of(GPUWHY, "explain", self.write("pasted", log.encode()), form="markdown"))
        self.assertNotIn("desk1", markdown)

    def test_each_example_gets_an_answer_by_keyboard(self):
        verdicts = []
        for place in range(len(self.browser.texts("#examples button"))):
            self.browser.find("[type=reset]").click()
            ActionChains(self.browser.driver).send_keys(Keys.TAB * (5 + place), Keys.ENTER).perform()
            verdicts.append(json.loads(self.shown_json())["verdict"])
        self.assertEqual(verdicts, ["problem"] * 5 + ["healthy"])

    def test_fit_takes_a_pasted_machine_and_copies_the_command(self):
        self.browser.open("#fit")
        self.browser.find("[name=python]").send_keys("3.12")
        self.browser.paste("#packages", "pip install 'torch >= 2.6', torchvision")
        self.browser.paste(
            "#smi",
            "| NVIDIA-SMI 535.104.05  Driver Version: 535.104.05  CUDA Version: 12.2 |\n"
            "GPU 0: Tesla V100-SXM2-16GB (UUID: GPU-1)\n",
        )
        machine = ("--gpu", "V100", "--driver", "535.104.05", "--python", "3.12")
        native = answer_of(GPUWHY, "fit", "torch>=2.6", "torchvision", *machine)
        self.assertEqual(self.shown_json("fit"), native)
        self.assertEqual(self.copied("#fit-output .command button"), json.loads(native)["plan"]["commands"][0])

    def test_fit_reads_dropped_files_and_names_a_mistake(self):
        self.browser.open("#fit")
        self.browser.find("[name=gpu]").send_keys("rtx 5090")
        self.browser.drop(self.write("requirements.txt", b"numpy\ntorch==2.4.0\n"))
        native = answer_of(GPUWHY, "fit", "requirements.txt", "--gpu", "rtx 5090", folder=self.folder)
        self.assertEqual(self.shown_json("fit"), native)
        self.browser.find("[name=driver]").send_keys("newest", Keys.ENTER)
        self.assertIn("such as 535", self.browser.answer("fit").text)

    def test_causes_can_be_searched_and_linked(self):
        self.browser.open("#causes/p2p-broken")
        self.browser.wait_for("#cause-list [open] .command")
        self.assertIn("export NCCL_P2P_DISABLE=1", self.browser.texts("#cause-list [open] pre"))
        for words, cause in (("cufft ada", "cufft-ada-bug"), ("CUDA out of memory", "gpu-memory-exhausted")):
            self.browser.paste("#search", words)
            self.browser.wait_for(f"#cause-list > #cause-{cause}:first-child")

    def test_packages_may_be_given_as_people_copy_them(self):
        index = "--index-url https://download.pytorch.org/whl/cu126"
        for text, packages, file in (
            ("jax[cuda12,tpu], numpy<2,>1,torch", ["jax[cuda12,tpu]", "numpy<2,>1", "torch"], None),
            (
                '!python -m pip install -U "jax[cuda12]" \\\n cupy # both\nuv add vllm',
                ["jax[cuda12]", "cupy", "vllm"],
                None,
            ),
            (f"pip3 install torch==2.8.0 {index}", [], f"{index}\ntorch==2.8.0"),
            (
                "conda install -y pytorch pytorch-cuda=12.1 -c nvidia",
                [],
                "dependencies:\n- pytorch\n- pytorch-cuda=12.1",
            ),
            ("torch; os_name == 'nt'", [], "torch; os_name == 'nt'"),
        ):
            read = self.browser.driver.execute_script("return readPackageText(arguments[0])", text)
            self.assertEqual((read["packages"], read.get("file")), (packages, file))

    def test_nothing_is_wider_than_a_phone(self):
        metrics = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
        self.browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.addCleanup(self.browser.driver.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        for view, button in (("explain", "#examples button"), ("fit", "#fit-example")):
            self.browser.open(f"#{view}")
            self.browser.find(button).click()
            self.browser.answer(view)
            self.assertLessEqual(self.browser.driver.execute_script("return document.documentElement.scrollWidth"), 360)

    def test_from_a_host_it_asks_for_nothing_more_and_may_not(self):
        asked = []

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                asked.append(self.path)

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=PAGE.parent))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.browser.load(f"http://127.0.0.1:{server.server_port}/{PAGE.name}")
        self.browser.drop(TESTS / "recordings/wrong-size")
        self.assertIn("Rank 2", self.shown_json())
        script = "fetch('/leak').then(() => arguments[0]('sent'), () => arguments[0]('refused'))"
        self.assertEqual(self.browser.driver.execute_async_script(script), "refused")
        self.assertEqual(asked, [f"/{PAGE.name}"])
        self.browser.requests()
        self.browser.driver.get_log("browser")
        self.browser.open()


if __name__ == "__main__":
    unittest.main()
