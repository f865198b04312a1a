"""Numbers to charts. A chart is first described as data, and then drawn by matplotlib as SVG."""
