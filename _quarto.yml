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
    grid: {sidebar-width: 320px, body-width: 950px, margin-width: 200px}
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
      - section: Tutorials
        contents: [905_tutorial.ipynb, 910_credit.ipynb, 915_counts.ipynb]
      - section: Theory
        contents: "0*.ipynb"
      - section: How-to
        contents: [920_how_to_explain.ipynb, 925_how_to_deploy.ipynb, 930_how_to_scale.ipynb, 950_inputs.ipynb, 990_developing.ipynb]
      - 940_case_study.ipynb
      - section: Results
        contents: [960_results.ipynb, 970_experiments.ipynb, 975_neural_results.ipynb]
      - section: API and source
        contents:
          - section: Estimators
            contents: "6*.ipynb"
          - section: Files and commands
            contents: "7*.ipynb"
          - section: Torch models
            contents: "8*.ipynb"
          - section: Plots, report and exports
            contents: "5*.ipynb"
          - section: Explaining and saving
            contents: "4*.ipynb"
          - section: Tables in
            contents: "1*.ipynb"
          - section: Pure terms
            contents: "2*.ipynb"
          - section: The solver, and Dask
            contents: "3*.ipynb"
