<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <formats><format>zip</format></formats>
  <baseDirectory>dimstream-connect-sink-${project.version}</baseDirectory>
  <files>
    <file><source>src/archive/manifest.json</source><filtered>true</filtered></file>
    <file><source>../LICENSE</source><outputDirectory>doc</outputDirectory></file>
    <file><source>../docs/sink.md</source><outputDirectory>doc</outputDirectory><destName>README.md</destName></file>
  </files>
  <dependencySets>
    <dependencySet><outputDirectory>lib</outputDirectory></dependencySet>
  </dependencySets>
</assembly>
