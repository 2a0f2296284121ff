<p:sp>
  <p:nvSpPr><p:cNvPr id="90" name="Band"/><p:cNvSpPr/><p:nvPr userDrawn="1"/></p:nvSpPr>
  <p:spPr>
    <a:xfrm><a:off x="0" y="0"/><a:ext cx="137160" cy="5143500"/></a:xfrm>
    <a:prstGeom prst="rect"><a:avLst/></a:prstGeom>
    <a:solidFill><a:schemeClr val="tx2"/></a:solidFill>
    <a:ln><a:noFill/></a:ln>
  </p:spPr>
</p:sp>
<p:sp>
  <p:nvSpPr><p:cNvPr id="91" name="Number"/><p:cNvSpPr txBox="1"/><p:nvPr userDrawn="1"/></p:nvSpPr>
  <p:spPr>
    <a:xfrm><a:off x="8001000" y="4767263"/><a:ext cx="685800" cy="273844"/></a:xfrm>
    <a:prstGeom prst="rect"><a:avLst/></a:prstGeom>
  </p:spPr>
  <p:txBody>
    <a:bodyPr wrap="square"/>
    <a:p>
      <a:pPr algn="r"/>
      <a:fld id="{6B1F0C52-3D7A-4E19-9A44-5C2E8D70B1A3}" type="slidenum">
        <a:rPr sz="900"><a:solidFill><a:srgbClr val="667085"/></a:solidFill></a:rPr>
        <a:t>‹#›</a:t>
      </a:fld>
    </a:p>
  </p:txBody>
</p:sp>
