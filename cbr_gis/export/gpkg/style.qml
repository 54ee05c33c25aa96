{% macro data_defined(expressions) %}
<Option type="Map">
  <Option name="properties" type="Map">
    {% for property, expression in expressions.items() %}
    <Option name="{{ property }}" type="Map">
      <Option name="active" type="bool" value="true"/>
      <Option name="expression" type="QString" value="{{ expression }}"/>
      <Option name="type" type="int" value="3"/>
    </Option>
    {% endfor %}
  </Option>
  <Option name="type" type="QString" value="collection"/>
</Option>
{% endmacro %}
{% macro symbol(name, strokes) %}
<symbol name="{{ name }}" type="{{ 'marker' if strokes[0].kind == 'SimpleMarker' else 'line' }}" alpha="1" clip_to_extent="{{ 0 if strokes[-1].marker else 1 }}">
  {% for stroke in strokes %}
  <layer class="{{ stroke.kind }}" pass="{{ stroke.level }}" enabled="1" locked="0">
    <Option type="Map">
      {% for option, value in stroke.options.items() %}
      <Option name="{{ option }}" type="QString" value="{{ value }}"/>
      {% endfor %}
    </Option>
    <data_defined_properties>{{ data_defined(stroke.expressions) }}</data_defined_properties>
    {% if stroke.marker %}
    {{ symbol("@%s@%d" % (name, loop.index0), [stroke.marker]) }}
    {% endif %}
  </layer>
  {% endfor %}
</symbol>
{% endmacro %}
<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22.0" styleCategories="Symbology|Labeling|LayerConfiguration" labelsEnabled="{{ 1 if label else 0 }}">
  <renderer-v2 type="RuleRenderer" symbollevels="1">
    <rules key="root">
      {% for rule in rules %}
      <rule key="rule-{{ loop.index0 }}" symbol="{{ loop.index0 }}" label="{{ rule.label }}" filter="{{ rule.where }}"/>
      {% endfor %}
    </rules>
    <symbols>
      {% for rule in rules %}
      {{ symbol(loop.index0, rule.strokes) }}
      {% endfor %}
    </symbols>
  </renderer-v2>
  {% if label %}
  <labeling type="simple">
    <settings>
      <text-style fieldName="{{ label.text }}" isExpression="1" fontSize="8" fontSizeUnit="Point" fontWeight="{{ 75 if label.bold else 50 }}" textColor="{{ rgb(label.colour) }}" textOpacity="1">
        <text-buffer bufferDraw="{{ label.halo | int }}" bufferSize="0.8" bufferSizeUnits="MM" bufferColor="255,255,255,255" bufferOpacity="1"/>
      </text-style>
      <text-format/>
      {# Placement 2 is along a line and 1 over a point. Flags: 2 left, 4 right, as the line runs. #}
      <placement placement="{{ 2 if label.side else 1 }}" quadOffset="4" offsetUnits="MM" placementFlags="{{ 2 if label.side == 'left' else 4 }}" dist="{{ label.distance }}" distUnits="MM" overrunDistance="30" overrunDistanceUnit="MM"/>
      <rendering drawLabels="1" obstacle="0"/>
      {% set offset = 'array({0} * sin(radians({2})), {1} * cos(radians({2})))'.format(label.distance + label.half_width, -label.distance, label.bearing) %}
      <dd_properties>{{ data_defined({"Priority": label.priority, "LabelDistance": label.distance ~ " + " ~ label.further} if label.side else {"Priority": label.priority, "OffsetXY": offset}) }}</dd_properties>
    </settings>
  </labeling>
  {% endif %}
  <previewExpression>{{ display }}</previewExpression>
</qgis>
