"""Sphinx's settings. scripts/docs gives the version and the folder of Doxygen's XML."""

project = "bsp"
extensions = ["myst_parser", "breathe"]
root_doc = "index"
highlight_language = "cpp"
# Options such as --json must keep their two hyphens.
smartquotes = False

# The anchors of headings are GitHub's, so that one link works in both places.
myst_heading_anchors = 3
myst_enable_extensions = ["deflist"]
breathe_default_project = "bsp"
breathe_default_members = ("members",)
breathe_show_include = False
breathe_show_enumvalue_initializer = False
toc_object_entries_show_parents = "hide"
cpp_id_attributes = ["BSP_KERNEL"]

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["bsp.css"]
html_copy_source = False
html_show_copyright = False
html_show_sphinx = False
