<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <formats><format>zip</format></formats>
  <baseDirectory>dimstream-connect-sink-${project.version}</baseDirectory>
  <files>
    <file><source>src/archive/manifest.json</source><filtered>true</filtered></file>
    <file><source>../LICENSE</source><outputDirectory>doc</outputDirectory></file>
    </files>
  <fileSets>
    <fileSet><directory>../docs</directory><outputDirectory>doc</outputDirectory></fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet><outputDirectory>lib</outputDirectory></dependencySet>
  </dependencySets>
</assembly>
