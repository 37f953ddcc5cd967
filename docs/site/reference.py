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


def add_compound(xml: Path, index: ET.Element, kind: str, parts: list[ET.Element]) -> str:
    """Returns the directive that shows the parts."""
    name = f"{kind}_{len(index)}"
    ET.SubElement(ET.SubElement(index, "compound", refid=name, kind=kind), "name").text = name
    root = ET.Element("doxygen")
    compound = ET.SubElement(root, "compounddef", id=name, kind=kind)
    ET.SubElement(compound, "compoundname").text = name
    compound.extend(parts)
    ET.ElementTree(root).write(xml / f"{name}.xml")
    return f".. doxygen{kind}:: {name}\n   :content-only:\n"


def add_text(xml: Path, index: ET.Element, paragraphs: list[ET.Element]) -> str:
    description = ET.Element("detaileddescription")
    description.extend(paragraphs)
    return add_compound(xml, index, "page", [description])


def add_members(xml: Path, index: ET.Element, members: list[ET.Element]) -> str:
    sections: dict[str, ET.Element] = {}
    for member in sorted(members, key=line_of):
        kind = member.attrib["kind"]
        section = ET.Element(
            "sectiondef", kind={"function": "func", "variable": "var"}.get(kind, kind)
        )
        sections.setdefault(kind, section).append(member)
    return add_compound(xml, index, "group", list(sections.values()))


def is_named_after(compound: ET.Element, path: Path) -> bool:
    return name_of(compound).split("::")[-1].lower() == path.stem.replace("_", "")


def title_of(path: Path, header: Header) -> str:
    main = [name_of(c).removeprefix("bsp::") for c in header.compounds if is_named_after(c, path)]
    return main[0] if main else path.name


def page_of(path: Path, header: Header, xml: Path, index: ET.Element) -> str:
    title = title_of(path, header)
    parts = [f"{title}\n{'=' * len(title)}\n", f"``#include <{path}>``\n"]
    if header.description:
        parts.append(add_text(xml, index, header.description))
    for compound in sorted(
        header.compounds, key=lambda c: (not is_named_after(c, path), line_of(c))
    ):
        if name_of(compound).endswith("< T >"):
            # Sphinx takes a specialisation by a constraint alone for its primary template.
            constraint = "".join(next(compound.iterfind("requiresclause")).itertext())
            parts.append(f".. rubric:: ``{name_of(compound)} requires {constraint.strip()}``\n")
            parts.append(add_text(xml, index, comment_of(compound)))
        else:
            parts.append(f".. doxygen{compound.get('kind')}:: {name_of(compound)}\n")
    for namespace, members in header.members.items():
        parts.append(f".. cpp:namespace:: {namespace or 'nullptr'}\n")
        parts.append(add_members(xml, index, members))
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
