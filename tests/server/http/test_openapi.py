from chromium import chromium
from serving import PATIENCE_S, clip_jpegs


def test_docs_page_analyses_a_chosen_photo(server):
    photo = {"name": "face.jpg", "mimeType": "image/jpeg", "buffer": clip_jpegs()[0]}
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(1000 * PATIENCE_S)
        page.goto(f"{server.url}/docs")
        page.locator(".opblock-summary-control", has_text="/v1/analyze").click()
        example = page.locator("tr[data-code='200'] .example").inner_text()
        page.get_by_role("button", name="Try it out").click()
        page.locator("tr[data-property-name=image] input").set_input_files(photo)
        with page.expect_response("**/v1/analyze*") as answer:
            page.get_by_role("button", name="Execute").click()
        result = answer.value.json()
    assert '"AU12"' in example
    assert len(result["faces"]) == 1
