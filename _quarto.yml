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
        contents: [80_tutorial.ipynb, 81_inputs.ipynb, 82_results.ipynb, 83_developing.ipynb]
      - section: Tables in
        contents: "1*.ipynb"
      - section: Pure terms
        contents:
          - auto: "2*.ipynb"
          - 30_model.ipynb
      - section: The solver
        contents: "4*.ipynb"
      - section: Explaining and saving
        contents: "5*.ipynb"
      - section: Files and commands
        contents: "6*.ipynb"
      - section: The paper's method
        contents: "7*.ipynb"
