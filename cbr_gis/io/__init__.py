"""Files in and out: text, workbooks, XML, GDAL, and publishing outputs together."""
