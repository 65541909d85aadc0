"""Tables, as spreadsheets, oscilloscopes, logic analysers and scripts save them.

``text`` and ``workbook`` turn a file into a ``Grid`` of cells, ``layout`` finds its headings and its first
sample, and ``columns`` reads the numbers below.
"""
