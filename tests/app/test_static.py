import io
import json
import zipfile
from pathlib import Path

import pytest
from commands import run

import chalkgrad as cg
from chalkgrad.app import static


def settings(site):
    page = site.files["index.html"].decode()
    return json.loads(page.partition('id="settings">')[2].partition("</script>")[0])


@pytest.fixture(scope="module")
def site():
    hostile = cg.load("xor", title="</script><b>")
    return cg.site(["mazur", hostile, "xor"])


def test_by_default_it_names_the_pinned_pyodide_that_the_tests_run(site):
    package = json.loads((Path(__file__).parents[2] / "package.json").read_text())
    version = package["devDependencies"]["pyodide"]
    assert (
        settings(site)["worker"]["pyodide"] == f"https://cdn.jsdelivr.net/pyodide/v{version}/full/"
    )
    assert not any(name.startswith("pyodide/") for name in site.files)


def test_a_lecturers_problems_are_offered_in_order_each_by_a_name_of_its_own(site):
    presets = settings(site)["presets"]
    assert [preset["name"] for preset in presets] == ["mazur", "xor", "xor-2"]
    assert presets[1]["title"] == "</script><b>"


def test_each_library_comes_with_its_licence(site):
    names = zipfile.ZipFile(io.BytesIO(site.files["packages.zip"])).namelist()
    for library in static.LIBRARIES:
        assert f"{library}/__init__.py" in names
        assert any(name.startswith(f"{library}-") and "LICEN" in name for name in names)


def test_an_earlier_site_is_replaced_and_another_page_is_not(site, tmp_path):
    site.save(tmp_path / "ours")
    site.save(tmp_path / "ours")
    (page := tmp_path / "index.html").write_text("my course")
    with pytest.raises(cg.InputError, match="not overwritten"):
        site.save(tmp_path)
    assert page.read_text() == "my course"
    assert not (tmp_path / "packages.zip").exists()


def test_a_folder_that_is_not_the_pinned_runtime_is_refused(tmp_path):
    done = run("site", "-o", tmp_path / "site", "--pyodide", tmp_path)
    assert (done.returncode, "npm install pyodide@" in done.stderr) == (2, True)
    for name in static.RUNTIME:
        (tmp_path / name).write_text('{"version": "0.26.1"}')
    with pytest.raises(cg.InputError, match=r"Pyodide 0\.26\.1"):
        cg.site(pyodide=tmp_path)
