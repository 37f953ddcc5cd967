"""Makes a page of the reference for each public header, from Doxygen's XML.

Breathe can show a whole namespace or a whole file, but a file comes with its private members and
declares its namespace anew. So this adds a Doxygen group for each header, and shows those.
"""

import xml.etree.ElementTree as ET
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

HEADERS = Path("bsp/include")
TOPICS = {
    "runtime": "Runtime",
    "collectives": "Collectives",
    "distribution": "Distributions and halos",
    "grid": "Grids",
    "particles": "Particles",
    "checkpoint": "Checkpoints",
    "gpu": "GPUs",
    "interop": "MPI, Boost and Eigen",
    "core": "Options, errors and units",
    "cost": "Cost models",
    "probe": "Probing",
    "report": "Reports",
    "": "Main headers and BSPlib",
}


@dataclass
class Header:
    """What one header declares outside of classes."""

    description: list[ET.Element] = field(default_factory=list)
    compounds: list[ET.Element] = field(default_factory=list)
    members: dict[str, list[ET.Element]] = field(default_factory=lambda: defaultdict(list))


def comment_of(element: ET.Element) -> list[ET.Element]:
    return [*element.iterfind("briefdescription/*"), *element.iterfind("detaileddescription/*")]


def name_of(compound: ET.Element) -> str:
    return compound.findtext("compoundname", "") + compound.findtext("name", "")


def header_of(element: ET.Element) -> str:
    return next(element.iterfind("location")).attrib["file"]


def require_comments(compound: ET.Element) -> None:
    """Doxygen itself lets enum values pass, and all that is global in an uncommented header."""
    for member in compound.iterfind("sectiondef/memberdef[@prot='public']"):
        named = [member] if compound.get("kind") == "file" else member.findall("enumvalue")
        for element in named:
            if not comment_of(element):
                raise SystemExit(f"{header_of(member)}: {element.findtext('name')} has no comment")


def read_headers(xml: Path) -> dict[str, Header]:
    headers: dict[str, Header] = defaultdict(Header)
    compounds = [
        c for path in sorted(xml.glob("*.xml")) for c in ET.parse(path).iter("compounddef")
    ]
    classes = [c for c in compounds if c.get("kind") in ("class", "struct", "concept")]
    nested = {inner.get("refid") for c in classes for inner in c.iterfind("innerclass")}
    for compound in compounds:
        require_comments(compound)
        kind = compound.get("kind")
        if compound in classes and compound.get("id") not in nested:
            headers[header_of(compound)].compounds.append(compound)
        elif kind == "file" and comment_of(compound):
            headers[header_of(compound)].description = comment_of(compound)
        if kind in ("file", "namespace"):
            namespace = name_of(compound) if kind == "namespace" else ""
            for member in compound.iterfind("sectiondef/memberdef"):
                headers[header_of(member)].members[namespace].append(member)
    return headers


def line_of(element: ET.Element) -> int:
    return int(next(element.iterfind("location")).attrib["line"])


def add_group(
    xml: Path, index: ET.Element, description: list[ET.Element], members: list[ET.Element]
) -> str:
    """Returns the directive that shows the group."""
    name = f"group_{len(index)}"
    ET.SubElement(ET.SubElement(index, "compound", refid=name, kind="group"), "name").text = name
    root = ET.Element("doxygen")
    group = ET.SubElement(root, "compounddef", id=name, kind="group")
    ET.SubElement(group, "compoundname").text = name
    for kind in dict.fromkeys(member.attrib["kind"] for member in members):
        section = {"function": "func", "variable": "var"}.get(kind, kind)
        ET.SubElement(group, "sectiondef", kind=section).extend(
            sorted((member for member in members if member.get("kind") == kind), key=line_of)
        )
    ET.SubElement(group, "detaileddescription").extend(description)
    ET.ElementTree(root).write(xml / f"{name}.xml")
    return f".. doxygengroup:: {name}\n   :content-only:\n" + "   :desc-only:\n" * (not members)


def is_named_after(compound: ET.Element, path: Path) -> bool:
    return name_of(compound).split("::")[-1].lower() == path.stem.replace("_", "")


def title_of(path: Path, header: Header) -> str:
    main = [name_of(c).removeprefix("bsp::") for c in header.compounds if is_named_after(c, path)]
    if main:
        return main[0]
    declared = [*header.compounds, *(m for members in header.members.values() for m in members)]
    names = [*dict.fromkeys(name_of(d).split("::")[-1] for d in sorted(declared, key=line_of))]
    if not names or len(path.parts) == 1:
        return path.name
    return ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")


def page_of(path: Path, header: Header, xml: Path, index: ET.Element) -> str:
    title = title_of(path, header)
    parts = [f"{title}\n{'=' * len(title)}\n", f"``#include <{path}>``\n"]
    if header.description:
        parts.append(add_group(xml, index, header.description, []))
    for compound in sorted(
        header.compounds, key=lambda c: (not is_named_after(c, path), line_of(c))
    ):
        parts.append(f".. doxygen{compound.get('kind')}:: {name_of(compound)}\n")
    for namespace, members in header.members.items():
        parts.append(f".. cpp:namespace:: {namespace or 'nullptr'}\n")
        parts.append(add_group(xml, index, [], members))
    return "\n".join(parts)


def write_reference(xml: Path, site: Path) -> None:
    """Each page has the path of its header, so that the manual can link to either."""
    index = ET.parse(xml / "index.xml")
    pages: dict[str, list[str]] = {topic: [] for topic in TOPICS}
    for name, header in sorted(read_headers(xml).items()):
        path = Path(name)
        page = site / HEADERS / f"{name}.rst"
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(page_of(path, header, xml, index.getroot()))
        pages["".join(path.parts[1:-1])].append(f"   /{HEADERS / name}")
    index.write(xml / "index.xml")

    (site / "reference").mkdir()
    for folder, title in TOPICS.items():
        tree = ".. toctree::\n   :titlesonly:\n\n" + "\n".join(pages[folder])
        (site / f"reference/{folder or 'main'}.rst").write_text(
            f"{title}\n{'=' * len(title)}\n\n{tree}\n"
        )
    topics = "\n".join(f"   {folder or 'main'}" for folder in TOPICS)
    (site / "reference/index.rst").write_text(
        f"C++ reference\n=============\n\n.. toctree::\n   :titlesonly:\n\n{topics}\n"
    )
