project:
  type: website
  output-dir: _docs

format:
  html:
    theme: default
    css: styles.css
    toc: true
    code-overflow: wrap
    tbl-colwidths: false
    grid: {body-width: 950px, margin-width: 200px}
    html-math-method: mathml  # needs no network

website:
  title: puregam
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 2
    contents:
      - text: Home
        href: index.ipynb
      - section: Theory
        contents: "0*.ipynb"
      - section: Guide
        contents: "9*.ipynb"
      - section: Tables in
        contents: "1*.ipynb"
      - section: Pure terms
        contents: "2*.ipynb"
      - section: The solver
        contents: "3*.ipynb"
      - section: Explaining and saving
        contents: "4*.ipynb"
      - section: Plots, report and exports
        contents: "5*.ipynb"
      - section: Estimators
        contents: "6*.ipynb"
      - section: Files and commands
        contents: "7*.ipynb"
      - section: Torch models
        contents: "8*.ipynb"
